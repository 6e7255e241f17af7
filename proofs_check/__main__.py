import sys

from proofs_check._cli import main

if __name__ == "__main__":
    sys.exit(main())
