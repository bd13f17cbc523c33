"""OCR and speech, each started in its own process as the worker would."""

from wechat_oracle.media.engine import Engine, EngineError
from wechat_oracle.media.needs import HOW_TO_GET_A_MODEL, Needs
from wechat_oracle.service.checks.check import Check


async def check_engine(needs: Needs) -> Check:
    """Nothing is downloaded."""
    return await try_engine(Engine(needs, {"HF_HUB_OFFLINE": "1"}))


async def try_engine(engine: Engine) -> Check:
    needs = engine.needs
    if missing := needs.missing():
        return Check.of(needs.extra, "warn", missing)
    try:
        await engine.start()
    except EngineError as error:
        if HOW_TO_GET_A_MODEL not in str(error):
            return Check.of(needs.extra, "fail", error)
        fix = f"`setup` or the first voice note fetches it. {HOW_TO_GET_A_MODEL}"
        return Check(needs.extra, "warn", f"The speech model {needs.model} has not been downloaded.", fix)
    finally:
        await engine.stop()
    return Check(needs.extra, "ok", f"The engine starts{f' with the model {needs.model}' * bool(needs.model)}.")
