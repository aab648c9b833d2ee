include: _subtypes.yaml
pair: [rnaseq_percentile, rnaseq_log]
