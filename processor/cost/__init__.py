"""What a run used, in tokens, money, retries and time. `docs/cost.md` defines each figure."""
