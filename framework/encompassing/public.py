"""The framework's own public names, and the module of each."""

_BY_MODULE = {
    "atoms": ["Atoms"],
    "calibrations": ["Calibration", "FittedNull", "PosteriorPredictive", "PriorPredictive"],
    "cluster": ["ClusterError", "on_cluster"],
    "combinations": ["Combination", "Largest"],
    "components.alternative": ["AlternativeModel"],
    "components.bptv": ["BPTV"],
    "components.divergence": ["Divergence"],
    "components.functional": ["Functional"],
    "components.null": ["NullModel"],
    "components.observability": ["ObservabilityMap"],
    "errors": [
        "CompositionError",
        "DataError",
        "EncompassingError",
        "LimitError",
        "ParameterError",
        "UntestableError",
    ],
    "evaluations.base": ["Evaluation"],
    "evaluations.exact": ["Enumerated", "Exact"],
    "evaluations.large_sample": ["LargeSample"],
    "evaluations.simulation": ["Simulation"],
    "experiment": ["Experiment", "FiniteExperiment"],
    "hooks": ["hookimpl"],
    "law": ["Law"],
    "power.study": ["PowerStudy", "power_study"],
    "results.plots": ["plot_null_distribution", "plot_posteriors"],
    "results.result": ["EncompassingResult"],
    "runner": ["EncompassingTest"],
}

FRAMEWORK_NAMES = {
    name: f"encompassing.{module}:{name}" for module, names in _BY_MODULE.items() for name in names
}
