"""Files, frames and arrays of counts become a `Crosstab`."""
