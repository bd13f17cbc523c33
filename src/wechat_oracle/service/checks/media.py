"""OCR and speech, each started in its own process as the worker would."""

from wechat_oracle.media.engine import Engine, EngineError
from wechat_oracle.media.needs import HOW_TO_GET_A_MODEL, Needs
from wechat_oracle.service.checks.check import Check


async def check_engine(needs: Needs) -> Check:
    """Nothing is downloaded."""
    check = await try_engine(Engine(needs, {"HF_HUB_OFFLINE": "1"}))
    if check.fix != HOW_TO_GET_A_MODEL:
        return check
    fix = f"`setup` or the first voice note fetches it. {check.fix}"
    return check._replace(detail=f"The speech model {needs.model} has not been downloaded.", fix=fix)


async def try_engine(engine: Engine) -> Check:
    needs = engine.needs
    if missing := needs.missing():
        return Check.of(needs.extra, "warn", missing)
    try:
        await engine.start()
    except EngineError as error:
        return Check.of(needs.extra, "warn" if HOW_TO_GET_A_MODEL in str(error) else "fail", error)
    finally:
        await engine.stop()
    return Check(needs.extra, "ok", f"The engine starts{f' with the model {needs.model}' * bool(needs.model)}.")
