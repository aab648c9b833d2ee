include: ../paper/00_start_here.yaml
