include: ../paper/09_germline_oversampling.yaml
