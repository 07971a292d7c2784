"""The natural order of labels: steps of a scale, bands of numbers, weekdays and months."""

import re
import unicodedata
from collections.abc import Callable, Collection
from functools import partial

MAX_STEPS = 60
_SIMPLIFIED = str.maketrans(
    "極較點滿對贊從爾時經總沒無輕嚴級優週禮歲於萬過學專碩國還會個當數",
    "极较点满对赞从尔时经总没无轻严级优周礼岁于万过学专硕国还会个当数",
)
_OFF_SCALE = re.compile(
    r"others?|unknown|missing|n/?a|not applicable|do(n['’]?t| not) know|dk|no (answer|opinion)|refused"
    r"|prefer not to say|其他|其它|不知道|未知|不适用|不適用"
)
_MIDDLE = (
    r"neutral|neither.*|undecided|unsure|not sure|medium|med|mid|middle|moderate|average|intermediate"
    r"|normal|ok|okay|fair|(about the )?same|no change|unchanged|about right|mittel|moyen|medi[oa]"
    r"|中|中等|中立|一般|普通|还好|尚可|没意见|无意见|不变|适中"
)
# Each scale has the words for its lower and upper side, from the middle outwards. "Very" goes further out.
_SIDES = (
    (("low|lo|lower|below average", "lowest"), ("high|hi|higher|upper|above average", "highest|critical")),
    (("small|s", "xs|tiny", "xxs"), ("large|big|l", "xl|huge", "xxl|2xl", "xxxl|3xl")),
    (("poor|bad|below average", "terrible|awful"), ("good|above average", "excellent|great", "outstanding")),
    (("disagree",), ("agree",)),
    (("oppose|against",), ("favou?r|support",)),
    (("worse|worsened",), ("better|improved",)),
    (("negative",), ("positive",)),
    (("cool", "cold"), ("warm", "hot")),
    (("short",), ("long|tall",)),
    (("weak|light",), ("strong|heavy",)),
    (("slow",), ("fast",)),
    (("easy",), ("hard|difficult",)),
    (("young",), ("old",)),
    (("too little",), ("too much",)),
    (("underweight",), ("overweight", "obese")),
    (("niedrig|gering|klein|schlecht",), ("hoch|gross|gut",)),
    (("faible|bas|petit|baj[oa]|mal[oa]",), ("élevé|haut|grand|alt[oa]|buen[oa]",)),
    (("低|小|少|弱|差|坏|下|低等",), ("高|大|多|强|強|好|良|良好|上|高等", "优|优秀")),
    (("反对",), ("赞成|支持",)),
)
_LADDERS = (
    "never,almost never|very rarely,rarely|seldom,occasionally,sometimes,often|frequently|regularly"
    ",usually|very often,almost always,always",
    "never,yearly|annually,quarterly,monthly,weekly,daily",
    "none|no|absent|normal,minimal|trace,slight|mild|minor|low|light|little,some,moderate|medium"
    ",marked|major|serious|high|heavy|a lot,severe|very high,very severe|extreme|critical,fatal",
    "not at all|not,not very|notvery,a little|slightly,somewhat,moderately|fairly,quite|quite a bit"
    ",very|very much|a lot,extremely",
    "none,primary|elementary,middle school,secondary|high school,some college,associate'?s?"
    ",bachelor'?s?|college|university|tertiary,master'?s?,phd|doctorate",
    "beginner|novice,intermediate,advanced,expert",
    "(stage |grade )?i,(stage |grade )?ii,(stage |grade )?iii,(stage |grade )?iv,(stage |grade )?v",
    "从不|从未|从来不,很少,偶尔,有时,经常|常常,总是",
    "无|没有|正常,轻|轻度|轻微,中|中度,重|重度|严重,极重度",
    "小学,初中|国中,高中,大专|专科,本科|大学,硕士|研究生|研究所,博士",
    "初级,中级,高级",
)
_CALENDARS = (
    r"mo(n|nday)?,tu(es?|esday)?,we(d|dnesday)?,th(u|urs?|ursday)?,fr(i|iday)?,sa(t|turday)?,su(n|nday)?",
    ",".join(f"(星期|周|礼拜)[{day}]" for day in ("一", "二", "三", "四", "五", "六", "日天")),
    "jan(uary)?,feb(ruary)?,mar(ch)?,apr(il)?,may,june?,july?,aug(ust)?,sep(t|tember)?,oct(ober)?"
    ",nov(ember)?,dec(ember)?",
    ",".join(f"{month}月份?" for month in (*"一二三四五六七八九十", "十一", "十二")),
    "spring|春[季天]?,summer|夏[季天]?,autumn|fall|秋[季天]?,winter|冬[季天]?",
    "morning|早上|上午,noon|midday|中午,afternoon|下午,evening|傍晚|晚上,night|夜间|深夜",
)
# How far from the middle a leading word moves a step. A negative factor crosses to the other side.
_DEGREES = (
    (r"not at all |not (?=.* at all$)|(完全|一点[也都]?)不", -1.6),
    (r"not (very|too|so|really) |不太|不大|不怎么", -0.5),
    (r"extremely |completely |totally |极为?|完全", 1.6),
    (r"非常|十分", 1.5),
    (r"very |strongly |highly |much |extra |sehr |très |muy |很|特", 1.4),
    (r"quite |mostly |pretty |相当", 0.8),
    (r"moderately |fairly |rather |比较|较|还算?|基本", 0.6),
    (r"somewhat |tend to |medium |mid |middle |偏|中(?=.)(?!等|立)", 0.5),
    (r"slightly |a little |a bit |mildly |有点|有些|略|稍", 0.3),
    (r"not |不(?!变)", -1.0),
)
_NUMBER = r"(\d+(?:,\d{3})*(?:\.\d+)?(?:e\+\d+)?) ?(k\b|万|千)?"
_MULTIPLES = {"": 1, "k": 1000, "千": 1000, "万": 10_000}
_BELOW = r"^[<≤]|under|less|below|up to|younger|fewer|以下|以内|未满|不到|小于|低于|少于|-inf"
_ABOVE = r"^[>≥]|\+|over|more|above|older|plus|and up|以上|超过|大于|高于"

Place = Callable[[str], object]  # a label's place on one scale, or None


def natural_order(labels: Collection[str]) -> tuple[list[str], bool]:
    """The labels in order, or none of them; and whether that order runs from least to most."""
    if not 2 <= len(labels) <= MAX_STEPS:
        return [], False
    plain = {label: _plain(label) for label in sorted(labels)}
    off_scale = [label for label, text in plain.items() if _OFF_SCALE.fullmatch(text)]
    steps = {text: label for label, text in plain.items() if label not in off_scale}
    if len(steps) < 2 or len(steps) + len(off_scale) < len(labels):
        return [], False
    for place, ranked in _scales(list(steps)):
        places: dict = {}
        for text, label in steps.items():
            if (found := place(text)) is None or found in places:
                break
            places[found] = label
        else:
            return [places[key] for key in sorted(places)] + off_scale, ranked and not off_scale
    return [], False


def _scales(texts: list[str]) -> list[tuple[Place, bool]]:
    scales: list[tuple[Place, bool]] = [(partial(_on_ladder, steps), False) for steps in _CALENDARS]
    scales += [(partial(_graded, below, above), True) for below, above in _SIDES]
    scales += [(partial(_on_ladder, steps), True) for steps in _LADDERS]
    # Any word makes a scale with its own degrees: not important, somewhat important, very important.
    for stem in dict.fromkeys(re.escape(_degree(text)[1]) for text in texts[:3]):
        if sum(_degree(text)[0] != 1 or bool(re.match("un|dis|in|im", text)) for text in texts) >= 2:
            root = re.sub("^(un|dis)", "", stem)
            scales.append((partial(_graded, (f"(un|dis|in|im){root}",), (root,)), True))
    if any(re.search(rf"{_BELOW}|{_ABOVE}|\d\D? ?(-|–|~|to|至|到) ?\D?\d|^[(\[].*,", text) for text in texts):
        scales.append((_band, True))
    if len({re.sub(r"-?[\d.]+", "0", text) for text in texts}) == 1:  # week 2 comes before week 10
        scales.append((_numbered, False))
    return scales


def _plain(label: str) -> str:
    text = unicodedata.normalize("NFKC", label).translate(_SIMPLIFIED)
    text = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])|(?<=[A-Za-z])[-_.](?=[A-Za-z])", " ", text).casefold()
    return re.sub(r"^\d+ ?[-.):=] ?(?=[^\W\d]{2})", "", text)  # the 1 of "1 - Poor"


def _on_ladder(steps: str, text: str) -> int | None:
    return next((place for place, step in enumerate(steps.split(",")) if re.fullmatch(step, text)), None)


def _degree(text: str) -> tuple[float, str]:
    """The product of the factors of a label's leading words, and the rest of it."""
    factor = 1.0
    if trailing := re.fullmatch(r"(.+) (strongly|somewhat|slightly|completely)", text):
        text = f"{trailing[2]} {trailing[1]}"
    for pattern, degree in _DEGREES:
        if found := re.match(pattern, text):
            factor, text = factor * degree, text[found.end() :]
    return factor, text.removesuffix(" at all")


def _graded(below: tuple[str, ...], above: tuple[str, ...], text: str) -> float | None:
    if re.fullmatch(_MIDDLE, text) or text == "m" and "s" in below[0].split("|"):
        return 0.0
    factor, stem = _degree(text)
    for sign, words in ((-1, below), (1, above)):
        for distance, word in enumerate(words, start=1):
            if re.fullmatch(word, stem):
                return sign * distance * factor
    return None


def _band(text: str) -> tuple[float, int] | None:
    """Where the band starts; "under 25" comes before "25", and that before "25-29" and "over 25"."""
    if re.fullmatch("none|无|没有", text):
        return 0.0, -2
    if interval := re.fullmatch(r"[(\[](-?inf|-?[\d.]+(?:e\+\d+)?), ?[^,]+[)\]]", text):
        return (float(interval[1]), 0) if interval[1].count(".") < 2 and interval[1].strip("-.") else None
    numbers = [(float(digits.replace(",", "")), unit) for digits, unit in re.findall(_NUMBER, text)]
    words = re.sub(rf"{_BELOW}|{_ABOVE}|\b(than|to|or|and|years?|old|aged?)\b", "", text)
    if not 1 <= len(numbers) <= 2 or len(re.findall(r"[^\W\d]", words)) > 8:
        return None
    (start, unit), (end, end_unit) = numbers[0], numbers[-1]
    if not unit and start > end * _MULTIPLES[end_unit]:  # 12-5 is a code, not a band
        return None
    start *= _MULTIPLES[unit or (end_unit if start <= end else "")]  # the 10 of 10-20k
    if len(numbers) == 2:
        return start, 1
    return start, -1 if re.search(_BELOW, text) else 2 if re.search(_ABOVE, text) else 0


def _numbered(text: str) -> tuple[float, ...] | None:
    return tuple(map(float, re.findall(r"(?:^-)?\d+(?:\.\d+)?", text))) or None
