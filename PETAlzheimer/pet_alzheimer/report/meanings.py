"""What a heatmap means."""


def heatmap_meaning(diagnosis: str, occlusion: str) -> str:
    if occlusion == "paper":
        return (
            f"The fall in the log-odds of {diagnosis} when a square of each view's best group is blacked out. Black "
            "looks like lost uptake, so this shows where the model is sensitive, not what this scan has."
        )
    return (
        f"Warm is evidence towards {diagnosis} and cool against it, whatever the result: the fall in its log-odds when "
        "a cube is replaced with the controls' mean. It shows what the model uses, and is not a z-map."
    )
