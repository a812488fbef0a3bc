"""The components of this area, each with the parts and data that it is checked among."""

import encompassing as enc
from tests.plugins.survey.built_ins import SURVEY

STYLED = SURVEY | {"observability": enc.ResponseStyles()}
SETTINGS = [(STYLED["observability"], STYLED)]
