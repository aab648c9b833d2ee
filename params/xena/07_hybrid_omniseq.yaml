include: ../paper/07_hybrid_omniseq.yaml
