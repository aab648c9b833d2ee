include: _subtypes.yaml
pair: [cnv_continuous, cnv_gistic]
