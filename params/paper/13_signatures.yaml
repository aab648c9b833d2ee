include: ../open/13_signatures.yaml
