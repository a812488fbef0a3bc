"""Draw the pictures of the guide. Run it from the project's root."""

from matplotlib.figure import Figure

import encompassing as enc

result = enc.survey_test(enc.read_survey("docs/examples/anes96.csv"), rng=1)

figure = Figure((8.6, 3.5), layout="constrained")
left, right = figure.subplots(1, 2)
enc.plot_pairs(result, left)
enc.plot_residuals(result.table("selfLR", "ClinLR"), right)
right.set(ylabel="selfLR", xlabel="ClinLR")
figure.savefig("docs/images/anes96.png", dpi=100)
