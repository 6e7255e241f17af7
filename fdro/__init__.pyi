from ._estimators.certify import certify as certify
from ._estimators.classes import RobustClassifier as RobustClassifier
from ._estimators.classes import RobustRegressor as RobustRegressor
from ._estimators.scorer import robust_scorer as robust_scorer
from ._risk.intervals import confidence_interval as confidence_interval
from ._risk.risk import robust_risk as robust_risk
from ._risk.risk import robust_weights as robust_weights
from ._risk.risk_interval import risk_interval as risk_interval
