"""What every model of the report shares."""

from pydantic import BaseModel, ConfigDict


class Model(BaseModel):
    """Addresses and offsets are hex strings, and an unknown value is null."""

    # Building a validator costs a millisecond or so a model, so only the models in use pay it.
    model_config = ConfigDict(defer_build=True)
