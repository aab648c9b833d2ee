include: ../paper/06_receptor_statistics.yaml
