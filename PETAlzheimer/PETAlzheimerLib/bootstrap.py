"""What `PythonSlicer` runs: `bootstrap.py worker`, `bootstrap.py install NAME...`, or a `pet-alzheimer` command."""

import sys
from pathlib import Path


def main(arguments: list[str]) -> int:
    # An installed extension has both packages in one folder. In a checkout, training is in the folder beside it.
    modules = Path(__file__).resolve().parents[1]
    sys.path[:1] = [str(modules), str(modules.parent / "PETAlzheimerTrain")]
    import PETAlzheimerLib.requirements as requirements

    if arguments[:1] == ["install"]:
        return requirements.install(arguments[1:] or requirements.missing(requirements.FOR_TRAINING))
    if missing := requirements.missing(requirements.needed_by(*arguments)):
        print(f"Slicer lacks {', '.join(missing)}. Run this script with `-- install` first.", file=sys.stderr)
        return 1
    if arguments == ["worker"]:
        from pet_alzheimer.apps import worker

        return worker.main()
    from pet_alzheimer.apps import cli

    return cli.run()


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
