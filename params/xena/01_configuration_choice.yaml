include: _subtypes.yaml
