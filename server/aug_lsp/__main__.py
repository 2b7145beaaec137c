import sys

from aug_lsp.cli.main import main

sys.exit(main())
