include: _subtypes.yaml
pair: [rnaseq_centred, rnaseq_log]
