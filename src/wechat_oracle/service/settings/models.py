import re
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, Field, SecretStr
from pydantic_settings import NoDecode

from wechat_oracle.service.settings.values import Secret, Url


def _prices(value: object) -> object:
    return re.split("[,，]", value) if isinstance(value, str) else value


class Models(BaseModel):
    """Models"""

    llm_provider: Literal["openai-compatible"] = Field("openai-compatible", description="The kind of model endpoint.")
    llm_api_key: Secret = Field(
        SecretStr(""), description="The model's key. Without one, a mention gets search results."
    )
    llm_endpoint: Url = Field("https://api.deepseek.com", description="The model's base URL.")
    llm_model: str = Field("deepseek-flash", description="The model's name.")
    llm_json_mode: Literal["native", "prompt"] = Field(
        "native", description="`prompt` asks for JSON in words alone, for endpoints without `response_format`."
    )
    llm_max_tokens: int = Field(5000, ge=1, description="The most that one call may write, thinking included.")
    llm_chat_max_tokens: int | None = Field(None, ge=1, description="The same for the agent alone.")
    llm_sum_max_tokens: int | None = Field(None, ge=1, description="The same for summaries alone.")
    llm_short_max_tokens: int | None = Field(None, ge=1, description="The same for `/ask` and `/explain` alone.")
    llm_context_tokens: int = Field(128_000, ge=2000, description="What the model can take in. Prompts are cut to fit.")
    llm_prices: Annotated[tuple[float, float, float] | None, NoDecode, BeforeValidator(_prices)] = Field(
        None, description="For `usage`: the price of a million cached, other prompt and output tokens, as `0.04,2,8`."
    )
    llm_timeout_seconds: float = Field(120, gt=0, description="The deadline for one call, retries included.")
    budget_daily_tokens: int = Field(
        2_000_000, ge=0, description="Tokens per group per day; a cached one counts a tenth. 0: no limit."
    )
    budget_total_daily_tokens: int = Field(5_000_000, ge=0, description="The same for all groups together.")

    vision_provider: Literal["openai-compatible"] = Field("openai-compatible", description="The kind of endpoint.")
    vision_api_key: Secret = Field(SecretStr(""), description="Pictures leave the machine only when this is set.")
    vision_endpoint: Url = Field(
        "https://dashscope.aliyuncs.com/compatible-mode/v1", description="The vision model's base URL."
    )
    vision_model: str = Field("qwen3.7-flash", description="The vision model's name.")
    vision_max_images: int = Field(3, ge=1, description="Pictures, or slices of a tall one, in one request.")
    vision_max_tokens: int = Field(800, ge=1, description="The most that the vision model may write.")
