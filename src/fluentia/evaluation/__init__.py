"""How well a model agrees with a panel of raters."""
