AWKWARD_NAMES = {"avoid": "</script><b>x", "keep_off": "=1+1", "rest": "[red]"}
