include: ../paper/11_biomarkers.yaml
