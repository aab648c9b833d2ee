"""``python -m oncobench.workshop``, which ``make workshop`` runs."""

import argparse
import sys
from pathlib import Path

from oncobench.errors import UserError
from oncobench.paths import get_output_directory
from oncobench.workshop.building import LESSONS_DIRECTORY, build_workshop

parser = argparse.ArgumentParser("python -m oncobench.workshop", description=build_workshop.__doc__)
parser.add_argument("--out", type=Path, default=get_output_directory() / "workshop", metavar="DIR")
output_directory = parser.parse_args().out
try:
    for name, status in build_workshop(LESSONS_DIRECTORY, output_directory).items():
        print(f"{output_directory / name}: {status}")
except UserError as error:
    sys.exit(str(error))
print("To start, run `make lab` and open the first lesson.")
