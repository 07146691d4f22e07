"""The commands, characters and words that the reader of TeX knows."""

import unicodedata


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def _table(rows: str) -> dict[str, str]:
    """Each entry is a meaning, a colon, and the spellings that have it."""
    entries = (entry.partition(": ") for entry in rows.split(" | "))
    return {s: meaning.strip() for meaning, _, all_ in entries for s in all_.split()}


GREEK = _set(
    """alpha beta gamma delta epsilon varepsilon zeta eta theta vartheta iota kappa
    varkappa lambda mu nu xi pi varpi rho varrho sigma varsigma tau upsilon phi varphi
    chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"""
)
# The names of symbols that are printed as one letter.
LETTER_NAMES = GREEK | {"lam", "ell", "infty"}
LOGARITHMS = ("log", "ln")
# With no bindings to go by, a bracket after one of these is taken to apply it.
USUAL_FUNCTIONS = _set("f g h F G E L O o ell Gamma Phi phi varphi psi Psi")
# Plain letters that spell a label in a superscript, as in x^{old}.
LABEL_WORDS = _set("old new obs mis true pred train test max min opt ridge lasso")
# Functions that TeX has commands for, and that may take an argument without brackets.
ELEMENTARY = _set(
    """log ln exp sin cos tan cot sec csc arcsin arccos arctan sinh cosh tanh coth
    det Pr gcd dim"""
)
# Upright words that are operators, as in \mathrm{tr} A.
OPERATORS = ELEMENTARY | _set(
    """E P V Var var Cov cov Corr corr Cor cor tr Tr trace rank rk diag vec vech sech
    sgn sign logit expit erf erfc"""
)
# Plain letters that spell a function before a bracket, as in Var(X).
FUNCTION_WORDS = (OPERATORS - _set("E P V")) | _set(
    "max min sup inf Bias bias Prob sd SD se SE KL mean mode Exp Be Ga Po Bi"
)
# Plain capitals that spell one name wherever they stand.
ACRONYMS = _set(
    "MSE RMSE RSS TSS ESS SSE SSR SST AIC BIC DIC MLE MAP OLS ELBO LLR SNR FDR"
)
RELATIONS = _table(
    """=: equiv coloneqq eqqcolon triangleq | about: doteq | ne: ne neq
    | le: le leq leqslant leqq | ge: ge geq geqslant geqq | <: lt | >: gt
    | approx: approx simeq | sim: sim | propto: propto
    | to: to rightarrow longrightarrow | dto: rightsquigarrow leadsto
    | down: downarrow searrow | up: uparrow nearrow | gets: gets leftarrow
    | succ: succ | succeq: succeq succcurlyeq | prec: prec | preceq: preceq preccurlyeq
    | in: in | notin: notin | subset: subset | subseteq: subseteq
    | supset: supset | supseteq: supseteq | perp: perp | ll: ll | gg: gg
    | lesssim: lesssim | gtrsim: gtrsim | asymp: asymp"""
)
# What a mark over a relation makes of it. Any other mark is a remark.
MARKED_RELATIONS = {
    "to": _table(
        """pto: p pr prob | dto: d l w law dist | asto: as wp1 | msto: l2 qm ms
        | l1to: l1 | lpto: lp lr"""
    ),
    "sim": _table(
        "iid: iid | indep: ind indep independent | asim: a asy approx cdot ."
    ),
    "=": _table("deq: d l law dist | upto: c +c const | about: a cdot . approx"),
}
NEGATED = {"=": "ne", "in": "notin"}
ACCENTS = _table(
    """hat: hat widehat | bar: bar overline | tilde: tilde widetilde | check: check
    | dot: dot | ddot: ddot | vec: vec overrightarrow | breve: breve"""
)
FONTS = _table(
    """bold: mathbf boldsymbol bm bf pmb textbf symbf | cal: mathcal cal
    | scr: mathscr | frak: mathfrak | bb: mathbb mathbbm mathds Bbb
    | upright: mathrm rm mathsf sf mathit it mathtt
    | text: text textrm textnormal textit textsf texttt textup mbox hbox intertext
    | operator: operatorname operatornamewithlimits"""
)
FONT_SWITCHES = _set("bf cal rm sf it")
# Blackboard letters that are operators.
BLACKBOARD = {"E": "E", "P": "P", "V": "Var", "1": "ind", "I": "ind"}
RANGING = _set("sum prod max min sup inf argmax argmin bigcup bigcap")
LIMITS = _set("lim liminf limsup")
# The kind of token that a command or a character is.
SYNTAX = _table(
    r"""frac: \frac \tfrac \dfrac \cfrac | binom: \binom \tbinom \dbinom
    | choose: \choose | over: \over | sqrt: \sqrt | int: \int | iint: \iint
    | iiint: \iiint | d: \partial | nabla: \nabla | top: \top \intercal
    | cdot: \cdot | otimes: \otimes | odot: \odot | circ: \circ
    | bullet: \bullet | dagger: \dagger | prime: \prime | *: * \star \ast
    | cup: \cup | cap: \cap | setminus: \setminus \backslash | neg: \neg \lnot
    | vee: \vee \lor | wedge: \wedge \land | forall: \forall | percent: \%
    | iff: \iff \Leftrightarrow \Longleftrightarrow | impliedby: \impliedby \Leftarrow
    | implies: \implies \Rightarrow \Longrightarrow \therefore
    | dots: ... \ldots \dots \cdots \dotsc \dotsb \dotsm \vdots \ddots
    | \{: \{ \lbrace | \}: \} \rbrace | [: [ \lbrack | ]: ] \rbrack
    | lvert: \lvert | rvert: \rvert | lVert: \lVert | rVert: \rVert | mid: \mid
    | langle: \langle | rangle: \rangle | lfloor: \lfloor | rfloor: \rfloor
    | lceil: \lceil | rceil: \rceil | parallel: \parallel | :: : \colon
    | quad: \quad \qquad | arg: \arg | count: \#"""
) | {
    **{mark: mark for mark in "-+/^_(){},;.!'&"},
    **{"|": "|", r"\vert": "|", r"\|": r"\|", r"\Vert": r"\|"},
    **{f"\\{name}": name for name in RANGING | LIMITS},
}
COMMANDS: dict[str, tuple[str, str]] = {
    **{spelling: (kind, kind) for spelling, kind in SYNTAX.items()},
    **{f"\\{name}": ("name", name) for name in (*GREEK, "ell", "infty", "hbar")},
    **{f"\\{name}": ("operator", name) for name in ELEMENTARY},
    **{f"\\{name}": ("relation", meaning) for name, meaning in RELATIONS.items()},
    **{f"\\{name}": ("accent", meaning) for name, meaning in ACCENTS.items()},
    **{mark: ("relation", mark) for mark in "=<>"},
    **dict.fromkeys((":=", "=:", "=="), ("relation", "=")),
    **{"<=": ("relation", "le"), ">=": ("relation", "ge")},
    **{r"\emptyset": ("name", "emptyset"), r"\varnothing": ("name", "emptyset")},
    r"\lambda": ("name", "lam"),
    r"\times": ("cdot", "times"),
    r"\div": ("/", "/"),
}
SPACES = _set(r"\, \; \: \> ~ \enspace \thinspace \space") | {"\\ ", "\\\n"}
# Units of length in quads, at ten points.
UNITS = {"em": 1, "ex": 0.43, "pt": 0.1, "mm": 0.285, "cm": 2.85, "in": 7.23}
# Commands that change nothing that is read, with the arguments that go with them.
IGNORED = {
    **dict.fromkeys(
        _set(
            r"""\! \displaystyle \textstyle \scriptstyle \limits \nolimits \nonumber
            \notag \hline \small \footnotesize \large \Large \normalsize \allowbreak
            \qedhere \mathstrut \strut \negthinspace \mathop \mathrel \mathbin \mathord
            \boxed \ensuremath \smash \mathclap"""
        ),
        0,
    ),
    **dict.fromkeys(
        _set(r"\label \tag \phantom \hphantom \vphantom \vspace \color \textcolor"),
        1,
    ),
}
# Those of them whose next argument is set as it stands.
WRAPPERS = _set(
    r"\mathop \mathrel \mathbin \mathord \boxed \ensuremath \smash \mathclap \textcolor"
)
SIZES = frozenset(
    f"\\{size}{side}" for size in ("big", "Big", "bigg", "Bigg") for side in " lrm"
) | _set(r"\big \Big \bigg \Bigg")
REFUSED = {
    r"\pm": r"\pm stands for two formulas: print each, or an interval",
    r"\mp": r"\mp stands for two formulas: print each",
    r"\exists": r"\exists cannot be evaluated: state the formula for the value meant",
}
UNICODE = _table(
    r"""\le: ≤ | \ge: ≥ | \ne: ≠ | -: − – | \times: × | \cdot: · ⋅ | \infty: ∞
    | \approx: ≈ | \in: ∈ | \sim: ∼ | \to: → | \partial: ∂ | \nabla: ∇ | \dots: … ⋯
    | \sum: ∑ | \prod: ∏ | \int: ∫ | \propto: ∝ | ': ′ ’ | \ell: ℓ | \top: ⊤"""
) | {
    letter: "\\" + (name.capitalize() if letter.isupper() else name)
    for letter in "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ"
    for name in [unicodedata.name(letter).split()[-1].lower().replace("md", "mbd")]
}
# Words between formulas, and the connective that each is.
CONNECTIVES = {
    phrase.strip(): kind
    for kind, phrases in {
        "and": "and, with, where, and all, where all, and where, with independent",
        "or": "or",
        "when": """for, for all, for each, for every, for any, if, when, whenever,
            provided, provided that, and for all, and for, assuming, at,
            given, given that""",
        "as": "as",
        "iff": "iff, if and only if",
        "implies": "implies, which implies, only if, only when",
        "break": """so, hence, thus, therefore, and so, and hence, and thus, so that,
            i e, that is, since, because, but, then, or equivalently, equivalently,
            s t, such that""",
    }.items()
    for phrase in phrases.split(",")
}
# Words that change what a formula claims, in a way that is not read.
UNREAD_WORDS = (
    *("for some", "for at least", "for almost", "otherwise", "else", "unless"),
    *("with probability", "with prob", "w p", "with equality", "there exist"),
    *("there is", "subject to", "but not", "not ", "is ", "are ", "up to"),
    *("approximately", "asymptotically", "except"),
)
# Words that open a condition, which is not read if more words go with them.
CONDITION_WORDS = ("for ", "if ", "when ", "only ")
# Words after a limit, and what they make of its arrow.
MODES = {
    "in probability": "pto",
    **dict.fromkeys(("in distribution", "in law", "weakly"), "dto"),
    **dict.fromkeys(("a s", "almost surely", "with probability one"), "asto"),
    **dict.fromkeys(("in mean square", "in quadratic mean"), "msto"),
}
