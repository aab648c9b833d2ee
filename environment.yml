# conda env create -f environment.yml && conda activate oncobench && oncobench reproduce
name: oncobench
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.14
  - pytorch-cpu>=2.14
  - pip
  - pip:
      # The versions that `make` installs, of all but PyTorch.
      - -c constraints.txt
      - -e .[lab]
