"""What the columns of an unknown file hold, and what their names suggest. For `init`."""

import re
import unicodedata
from dataclasses import dataclass, field
from functools import cached_property

import polars as pl

from reportlib.data.cells.columns import Columns
from reportlib.data.cells.dates import date_readings, without_time
from reportlib.data.cells.inferred import FEW_CLASSES, feature, holds_dates
from reportlib.data.cells.text import as_text, without_markers
from reportlib.data.sources.raw import RawData
from reportlib.errors import DataError, InputError
from reportlib.periods import parse_periods

# Words of a column's name in English, German and French, the most telling first.
# A word that ends in * also matches the start of a longer one.
_HINTS = {
    "target": "target default* defaut* ausfall* ausgefallen bad cible event outcome label y "
    "def fraud* churn* chargeoff charged gb gbflag dflt ziel* good",
    "event_date": "default* defaut* ausfall* ausgefallen chargeoff charged writeoff dflt def event",
    "exit_date": "repaid repay* prepa* payoff paid closed closure exit settled tilgung* rembours*",
    "opposite": "good paid repaid performing survived gut bon non no not",
    "score": "pd prob* ausfallwahrsch* pred* score* challenger* p risk note punkte points",
    "challenger": "challenger*",
    "period": "period* snapshot* stichtag* arrete reporting observation asof month monat mois "
    "quarter quartal trimestre date datum yyyymm vintage cohort issue* originat* week timestamp "
    "year jahr annee time",
    "sample": "partition sample split dataset set stichprobe echantillon",
    "customer": "cust* client* kunde* obligor* borrower* debtor* counterparty cif party member",
    "id": "id account* acct* konto* compte contract* vertrag* contrat loan* kredit* facility key "
    "identifi*",
    "key": "id no nr num key ref number nummer numero identifi* kundennummer kontonummer "
    "vertragsnummer kundennr kontonr uuid cif",
    "personal": "name surname firstname lastname fullname vorname nachname nom prenom email mail "
    "phone telefon* iban ssn street strasse address adresse passport company firma employer "
    "manager officer analyst adviser advisor berater* guarantor",
    "class": "type typ segment* class category status size rating grade sector region country",
    "protected": "sex gender geschlecht sexe race ethnic* religio* nationality disab*",
    "process": "approved accepted declined rejected decision genehmigt overrid* outdated "
    "partition sample split stichprobe echantillon",
    "decision": "decision* approv* accept* booked entscheid* genehmigt",
    "declined": "declin* reject* denied abgelehnt refus*",
    "percent": "pct perc percent* prozent pourcent*",
    "duration": "months mths years yrs days time tenure",
    "overridden": "overrid*",
    "outdated": "outdated",
    "snapshot": "period* snapshot* stichtag* arrete reporting observation asof",
    "weight": "weight gewicht* poids ponderation wgt",
    "exposure": "ead exposure obligo encours",
    "grade": "grade rating* notation",
    "pool": "pool grade class bucket band",
    "probability": "pd prob* ausfallwahrsch*",
    "lgd": "lgd",
    "ccf": "ccf",
    "realised": "realis* realiz* real actual observed obs outcome final ist",
    "estimated": "pred* estim* est model* expected forecast score challenger* schatz*",
    "resolved": "resol* clos* workout settled end abschluss* cloture",
    "workout": "loss losses recover* cure* cost costs writeoff",
    "undrawn": "undrawn unused headroom",
    "segment": "segment* portfolio* portefeuille product produkt produit region channel kanal "
    "canal",
    "code": "code zip postcode plz naics nace sic sector branche branch filiale agent type",
}
_JOINED_KEY = re.compile(  # as in CUSTID
    r"(cust|customer|client|borrower|obligor|party|member|user|acct|account|loan|contract|app)"
    r"(?=(?:id|no|nr|num|number|key|name)\b)"
)


@dataclass
class Survey:
    """Each column as numbers, labels or dates, and the settings that it took to read them."""

    columns: Columns
    values: dict[str, pl.Series] = field(default_factory=dict)
    missing: dict[str, list[str]] = field(default_factory=dict)
    codes: list[str] = field(default_factory=list)
    unreadable: dict[str, str] = field(default_factory=dict)

    @cached_property
    def n_distinct(self) -> dict[str, int]:
        """How many values each readable column has, apart from empty."""
        return {name: column.drop_nulls().n_unique() for name, column in self.values.items()}

    def named(self, hint: str) -> list[str]:
        """The columns whose names suggest the role `hint`, the likeliest first."""
        ranks = {name: hint_rank(name, hint) for name in self.values}
        found = {name: rank for name, rank in ranks.items() if rank is not None}
        return sorted(found, key=lambda name: (found[name], len(words_of(name))))


def survey_columns(table: RawData) -> Survey:
    """Type every column of `table` by its content alone."""
    survey = Survey(Columns(table, table.frame.columns))
    for name in table.frame.columns:
        try:
            survey.values[name] = _values(name, survey)
        except DataError as error:
            survey.unreadable[name] = str(error)
    survey.columns.missing = survey.missing or None
    return survey


def words_of(name: str) -> list[str]:
    """A name cut into lower-case words, without accents.

    Examples
    --------
    >>> words_of("DéfautFlag_12m")
    ['defaut', 'flag', '12', 'm']
    """
    plain = "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", plain).casefold()
    return re.findall(r"[^\W\d_]+|[0-9]+", _JOINED_KEY.sub(r"\1 ", spaced))


def hint_rank(name: str, hint: str) -> int | None:
    """The position of the first of the role's words that `name` has, if it has any."""
    words = words_of(name)
    for rank, sought in enumerate(_HINTS[hint].split()):
        stem = sought.removesuffix("*")
        if any(word == stem or (stem != sought and word.startswith(stem)) for word in words):
            return rank
    return None


def suggests(name: str, hint: str) -> bool:
    """Whether `name` has one of the role's words."""
    return hint_rank(name, hint) is not None


def first_of_month_order(column: pl.Series) -> str | None:
    """Of two orders that both fit, the one that makes every date the first of a month."""
    texts = without_time(without_markers(as_text(column).unique())).drop_nulls().unique().to_list()
    readings = date_readings(texts, None)
    firsts = [order for order, days in readings.items() if all(d and d.day == 1 for d in days)]
    return firsts[0] if len(readings) > 1 and len(firsts) == 1 else None


def _holds_periods(column: pl.Series) -> bool:
    """Whether a text column's first values are all calendar periods in words, such as Oct-2011."""
    if column.dtype != pl.String:
        return False
    texts = without_markers(column.head(1000).unique()).drop_nulls()
    if texts.is_empty() or texts.str.contains("^[0-9.,]*$").any():
        return False
    try:
        return texts.str.contains("[0-9]{4}|[A-Za-z]").all() and all(
            period.last_day for period in parse_periods(texts.sort().to_list())
        )
    except InputError:
        return False


def _values(name: str, survey: Survey) -> pl.Series:
    columns = survey.columns
    if holds_dates(columns, name) or _holds_periods(columns.cells(name)):
        return pl.Series(name, dtype=pl.Date)  # only the period's dates are needed
    try:
        return feature(columns, name)
    except DataError:
        if columns.raw.frame[name].dtype != pl.String:
            raise
        words, numbers = columns.stray_words(name), columns.numbers(name)[0]
        if len(words) and not numbers.decimal and numbers.values.n_unique() <= FEW_CLASSES:
            survey.codes.append(name)
            return columns.label(name)
        if not 0 < len(words) <= 3 or words.str.contains(r"\d").any():
            raise
    missing = {name: words.to_list()}
    values = feature(Columns(columns.raw, columns.numeric, missing=missing), name)
    survey.missing |= missing
    return values
