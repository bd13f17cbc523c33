"""WeChat stores its own faces as names in brackets. Those with a near emoji are shown as it."""

import re

_PAIRS = """
微笑🙂 撇嘴😟 色😍 发呆😳 得意😎 流泪😢 害羞😊 闭嘴🤐 睡😴 大哭😭 尴尬😅 发怒😡 调皮😜 呲牙😁 惊讶😮 难过🙁 抓狂😫
吐🤮 偷笑🤭 愉快😊 白眼🙄 困😪 惊恐😱 憨笑😄 咒骂🤬 疑问🤨 嘘🤫 晕😵 骷髅💀 再见👋 擦汗😓 鼓掌👏 坏笑😏 委屈🥺 亲亲😚
可怜🥺 笑脸😄 生病😷 脸红😳 破涕为笑😂 恐惧😨 失望😞 无语😑 捂脸🤦 奸笑😏 皱眉😣 耶✌️ 吃瓜🍉 加油💪 汗😓 天啊😱 旺柴🐶
好的👌 哇🤩 翻白眼🙄 叹气😔 苦涩🥲 裂开🫠 嘴唇💋 爱心❤️ 心碎💔 拥抱🤗 强👍 弱👎 握手🤝 胜利✌️ 抱拳🙏 拳头✊ 合十🙏 啤酒🍺
咖啡☕ 蛋糕🎂 玫瑰🌹 凋谢🥀 菜刀🔪 炸弹💣 便便💩 月亮🌙 太阳☀️ 庆祝🎉 礼物🎁 烟花🎆 爆竹🧨 猪头🐷
"""
_EMOJI = {f"[{name}]": emoji for name, emoji in re.findall(r"(\w+)(\S+)", _PAIRS)}


def with_emoji(text: str) -> str:
    return re.sub(r"\[\w{1,4}\]", lambda found: _EMOJI.get(found[0], found[0]), text)
