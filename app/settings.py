"""Where a service keeps its data, and its limits. Each setting is read from `OPENSHUT_<NAME>`."""

from pathlib import Path
from typing import Literal, Self
from urllib.parse import urlsplit

from pydantic import AliasChoices, Field, PositiveFloat, PositiveInt, field_validator, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from core import limits

PREFIX = "OPENSHUT_"


def _or_standard(name: str, *standard: str) -> AliasChoices:
    return AliasChoices(PREFIX + name, *standard)


class Settings(BaseSettings):
    """With no URL set this is the embedded default, which keeps everything in `data_dir`."""

    model_config = SettingsConfigDict(
        env_prefix=PREFIX, env_ignore_empty=True, validate_by_name=True, hide_input_in_errors=True, frozen=True
    )

    data_dir: Path = Field(default_factory=lambda: Path.home() / ".openshut")
    database_url: str | None = Field(None, pattern=r"^(postgres(ql)?(\+psycopg)?://|sqlite:////)", repr=False)
    broker_url: str | None = Field(None, pattern=r"^rediss?://", repr=False)
    storage_url: str | None = Field(None, pattern=r"^(s3://|file:///)")

    s3_endpoint: str | None = Field(None, validation_alias=_or_standard("S3_ENDPOINT", "AWS_ENDPOINT_URL"))
    s3_region: str = Field("us-east-1", validation_alias=_or_standard("S3_REGION", "AWS_REGION"))
    s3_access_key: str = Field("", validation_alias=_or_standard("S3_ACCESS_KEY", "AWS_ACCESS_KEY_ID"), repr=False)
    s3_secret_key: str = Field("", validation_alias=_or_standard("S3_SECRET_KEY", "AWS_SECRET_ACCESS_KEY"), repr=False)

    log_level: Literal["debug", "info", "warning", "error"] = "info"
    slice_seconds: PositiveFloat = 30
    lease_seconds: PositiveFloat = 30

    max_upload_bytes: PositiveInt = 256 * 2**20
    max_request_bytes: PositiveInt = 2**20
    max_intervals: PositiveInt = 20_000_000
    max_states: int = Field(limits.MAX_STATES, ge=2, le=limits.MAX_STATES)
    max_iterations: int = Field(limits.MAX_ITERATIONS, ge=1, le=limits.MAX_ITERATIONS)
    max_chains: int = Field(limits.MAX_CHAINS, ge=1, le=limits.MAX_CHAINS)
    max_queued_jobs: PositiveInt = 1000
    max_storage_bytes: PositiveInt = 50 * 2**30

    @field_validator("database_url", "broker_url")
    @classmethod
    def _has_a_port_that_is_a_number(cls, url: str | None) -> str | None:
        try:
            urlsplit(url or "").port  # noqa: B018
        except ValueError:
            raise ValueError("this is not a valid URL. In a password, write / ? # @ as %2F %3F %23 %40") from None
        return url

    @model_validator(mode="after")
    def _s3_has_keys(self) -> Self:
        if (self.storage_url or "").startswith("s3://") and not (self.s3_access_key and self.s3_secret_key):
            raise ValueError("S3 storage needs OPENSHUT_S3_ACCESS_KEY and OPENSHUT_S3_SECRET_KEY")
        return self

    @property
    def embedded(self) -> bool:
        """Whether `serve` runs a worker of its own, as it does where no broker is named."""
        return self.broker_url is None

    @property
    def folder(self) -> Path:
        return self.data_dir.expanduser().absolute()

    @property
    def token_file(self) -> Path:
        """Holds the token of the embedded default's owner."""
        return self.folder / "token"

    @property
    def url_file(self) -> Path:
        """Holds the address of the embedded default while it runs."""
        return self.folder / "url"

    def own_path(self, name: str) -> Path:
        """A path in the data folder, which is made if need be, for its owner alone."""
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return self.folder / name

    def limits(self) -> dict[str, int]:
        return {name: value for name, value in self if name.startswith("max_")}

    def environment(self) -> dict[str, str]:
        """The variables that give another process these settings."""
        values = {**dict(self), "data_dir": self.folder}
        return {PREFIX + name.upper(): "" if value is None else str(value) for name, value in values.items()}
