include: ../paper/08_optimizer_study.yaml
