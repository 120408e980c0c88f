from eigenscope_app.cli import main

raise SystemExit(main())
