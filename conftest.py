pytest_plugins = ["qmdcheck.plugin", "pytester"]
