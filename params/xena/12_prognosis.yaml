include: ../paper/12_prognosis.yaml
