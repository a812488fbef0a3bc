"""Many items: the polychoric matrix and the joint test of a questionnaire."""

from encompassing.hooks import hookimpl


@hookimpl
def encompassing_components() -> list[str]:
    return [
        f"{__name__}.latent:MultivariateGaussian",
        f"{__name__}.questionnaire:Questionnaire",
        f"{__name__}.item_misfit:QuestionnaireMisfit",
        f"{__name__}.step_down:StepDown",
    ]


@hookimpl
def encompassing_functions() -> list[str]:
    return [
        "encompassing_plugins.reading.load:read_survey",
        f"{__name__}.matrix:polychoric_matrix",
        f"{__name__}.joint_test:survey_test",
        f"{__name__}.plots:plot_pairs",
    ]


@hookimpl
def encompassing_commands() -> list[str]:
    return [f"{__name__}.command:survey"]
