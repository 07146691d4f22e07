from qmdcheck.quantities import Each, Pointwise, Q, aggregate, rational

__all__ = ["Each", "Pointwise", "Q", "aggregate", "rational"]
