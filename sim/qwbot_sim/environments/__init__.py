"""The simulators behind Gymnasium's interface. docs/gymnasium.md describes them."""
