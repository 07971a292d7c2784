"""Names that say that a column's values stand for people, sites or places."""

import re
from enum import IntEnum

from regreport.prepare.screening import is_serial_name, says_id
from regreport.read.names import words_of

_INDIVIDUAL = re.compile(
    r"(subject|subj|patient|pat|participant|respondent|person|individual|user|customer|cust|client|employee"
    r"|student|pupil|child|mother|volunteer|donor|judge|rater|assessor|taster|panell?ist|player|athlete|worker"
    r"|animal|chick|rat|mouse|pig|cow|dog|bird|tree|plant|litter|household|hh|family|pair|twin|cluster"
    r"|proband|sujet|sujeto|paciente)(id|no|nr)?|(患者|病人|受[试試]者|被[试試]|[顾顧]客|客[户戶]|用[户戶])(id|[编編][号號])?"
)
_SITE = re.compile(
    r"(school|classroom|teacher|hospital|clinic|doctor|physician|cent(er|re)|site|firm|company|store|shop"
    r"|branch|machine|device|sensor|station|farm|herd|village|plot|batch|lab|team|unit|entity)(id|no|nr)?"
    r"|case|account|pid|sid|cid|seqn|mrn"
    r"|[学學]校|[医醫]院|[门門][店市]|公司|企[业業]"
)
_PLACE = re.compile(
    r"state|country|nation|county|province|city|town|municipality|district|region|iso|fips"
    r"|省份?|城市|[国國]家|[县縣]市?"
)
_SUFFIXES = {"id", "no", "nr", "num", "number", "code", "name", "key"}


class Says(IntEnum):
    """What a column's name says that its values stand for, from the weakest sign of a group up."""

    NOTHING = 0
    PLACE = 1
    SITE = 2
    CODE = 3
    INDIVIDUAL = 4


def name_says(name: str) -> Says:
    words = words_of(name)
    stem = [word for word in words if word not in _SUFFIXES]
    is_code = says_id(name) or is_serial_name(name) and words[-1:] not in (["order"], ["code"])
    last = stem[-1] if stem and (len(stem) == 1 or is_code) else ""
    if _INDIVIDUAL.fullmatch(last) or is_code and not stem and says_id(name):
        return Says.INDIVIDUAL
    if says_id(name) or is_code and not _PLACE.fullmatch(last) and not name.isascii():
        return Says.CODE
    if _SITE.fullmatch(last) or is_code and words in (["no"], ["nr"]):
        return Says.SITE
    return Says.PLACE if _PLACE.fullmatch(last) else Says.NOTHING
