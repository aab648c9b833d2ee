include: ../open/08_optimizer_study.yaml
cohort: paper-origin/rnaseq
