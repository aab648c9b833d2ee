include: ../paper/13_signatures.yaml
