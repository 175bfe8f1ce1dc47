"""The balanced random forest: which sales become crime guns? docs/risk.md gives the method."""
