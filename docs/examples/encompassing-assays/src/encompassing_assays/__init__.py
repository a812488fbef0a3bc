"""Concentrations measured by an assay that cannot see below its detection limit."""

from encompassing import hookimpl


@hookimpl
def encompassing_components():
    return [
        "encompassing_assays.components:DetectionLimit",
        "encompassing_assays.components:LogNormal",
        "encompassing_assays.components:Hellinger",
        "encompassing_assays.components:MedianShift",
    ]


@hookimpl
def encompassing_functions():
    return ["encompassing_assays.assay:assay_test"]


@hookimpl
def encompassing_commands():
    return ["encompassing_assays.assay:assay"]
