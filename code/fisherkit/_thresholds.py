"""Every threshold of the library, with its reason.

Heights are in units of the log-likelihood, and lengths in standard errors, so that none
depends on the units of a parameter. Other modules import this one as `limits`.
"""

import sys

# Shared by every layer

EPS = sys.float_info.epsilon
Z95 = 1.959963984540054
DEPTH = Z95**2 / 2  # the fall of a profile at the ends of a 95% interval
# The gain from a move of a tenth of a standard error, which changes no conclusion.
NEGLIGIBLE = 0.005
NOTICEABLE = 10 * NEGLIGIBLE  # a third of a standard error
# Errors and noise are estimated only to an order of magnitude, so what is to stand
# clear of one must be this many times as large.
MARGIN = 10.0
# A quantity that shrinks to this share of itself has vanished, and not merely varied.
GONE = 1e-3
# A move by this share of a scale is far above rounding, and far below any curvature.
NUDGE = 1e-3
# Within this factor of 1, a curvature is as good as 1 for choosing steps.
NEAR_ONE = 4.0
# The digits of a standard error to aim for. One central difference gives them, and no
# table prints more.
DIGITS = 7.0

# The problem

# The relative step that balances truncation against rounding in a first difference.
CONSTRAINT_STEP = 6e-6
# Newton's method doubles its digits at each step, so more than this means no solution.
NEWTON_ITERATIONS = 30
# A constraint is met, or repeats others, to this relative error: half of the digits.
FEASIBLE = 1e-8

# Calls

# The budget is BUDGET + BUDGET_PER_PAIR k². A regular fit needs about k² + 15k, and
# following a ridge or a drift takes a few thousand calls and some tens of Hessians.
BUDGET = 20_000
BUDGET_PER_PAIR = 50
PATIENCE = 3.0  # seconds of silence before progress is shown
CHUNKS = 4  # for each process: enough to even out the load, and few to pickle
# Terms to hold at once: alone, what fits a processor's cache; with workers, 160 MB.
BATCH = (30_000, 10_000_000)
LEAST_BATCH = 16  # points at once, however long the output, to keep workers busy
# No likelihood falls this far for any purpose but to keep an optimizer out.
PENALTY = 1e9
# A discontinuity as deep as an interval separates two functions. Noise is far smaller.
JUMP = DEPTH
BISECTIONS = 40  # twelve digits, leaving four for the rounding of the point itself
COARSE_BISECTIONS = 30  # nine digits

# Scales

FIRST_SCALE = 1e-2  # of a parameter's size: a guess that seldom leaves the domain
NEIGHBOURS = (1e-3, -1e-3, 1e-10, -1e-10)  # in first scales: any domain holds one
SCALE_TRIALS = 60  # at the leaps below, enough to cross the range of floats
RESCALING = (1e-3, 1e4)  # the most that one trial shrinks or stretches a step
LEAP = 30.0  # the factor by which a blind search for a length grows
BRACKET = 1.2  # a length that is known within this factor is known well enough
INSIDE = 0.999  # of the room to a bound, since many functions fail on the bound itself
# Lets a slope set the scale where there is no curvature, yet not where there is.
SLOPE_WEIGHT = 1e-3
LONGEST = 1e10  # in scales: along a longer step, rounding leaves under six digits
UNBOUNDED = 1e30  # in scales: a parameter with no effect this far off has none
CLEAR_OF_BOUND = 0.25  # in scales: a gain of 0.03, so the bound is not at the peak

# Differences

UNKNOWN = 1e3  # the error of a curvature that could not be measured
LEAST_RESOLUTION = 1e-12  # no sum of doubles is trusted further
LEAST_STEP = 3e-4  # the fourth root of the usual rounding of a short sum
# The fourth derivative along a standard error: of a sharply skewed peak; of one term
# among n for each parameter, times n; and of a total. They only choose the step.
FOURTH = 1.0
FOURTH_OF_A_TERM = 4.0
FOURTH_OF_A_TOTAL = 0.05
SINGLE_STEP_DIGITS = 8  # half of those of a double: the most that one step can give
SHORTFALL = 10.0  # missing the aim by one digit is not worth several times the calls
# Noise, and the first step of an extrapolation: longer where it would be drowned.
FIRST_STEPS = ((1e-5, 2.0), (1e-9, 1.0), (0.0, 0.5))
HALVINGS = 14  # of a step, after which rounding is all that is left
RESOLVING = 2e-11  # the error of curvatures that must tell a ridge from a weak peak
# Steps are multiples of this many spacings of theta, so ten halvings leave them exact,
# provided that such a multiple is under FINE_GRID scales.
GRID = 2.0**10
FINE_GRID = 1e-3
SLOPE_STEP = 0.25  # the first step for a slope: short of most singularities
SLOPE_HALVINGS = 8  # enough for sixteenth order
SLOPE_ERROR = 1e-12  # relative; near the rounding of the shortest step
INDEX_PARAMETERS = 4  # with fewer, testing for one index costs what it saves
INDEX_TERMS = 1000  # enough to see whether the full test is worth making
INDEX_ERROR = 1e-5  # with larger errors, a wrong guess of one index could pass its test
# Two parameters share a predictor if the ratios of their scores change by this share of
# what the scores do, in squares. That allows for a first difference of three digits.
SAME_PREDICTOR = 1e-5
NO_SCORE = 1e-14  # a square, over the mean, that a forward difference takes for 0
FAINT_SCORE = 1e-6  # of its square at the first point, whose differences are cruder
PREDICTOR_SHARE = 0.8  # groups for each parameter; more would not repay their check
REGRESSOR_ERROR = 5e-7  # relative; forward differences leave them about seven digits
WHITENINGS = 4  # each gains about eight digits of conditioning
WHITE = 30.0  # eigenvalues within this factor of 1 cost about one digit at most
UNCORRELATED = 0.7  # a norm of the correlations that leaves eigenvalues within 0.3 of 1
CORRELATED = 1e-2  # an eigenvalue, on a unit diagonal, below which two digits are lost
SINGULAR = 1e-13  # likewise, below which all are lost but the rounding
DEFINITE = 4.0  # standard deviations by which an eigenvalue must exceed its error
LEAST_EIGENVALUE = 1e-9  # where columns have unit reach, less is a ridge's rounding

# Traced and supplied derivatives

# A traced operation costs about what NumPy takes for TRACED_SIZE numbers. A trace may
# spend TRACED_OPERATIONS on smaller ones, a few hundredths of a second in all.
TRACED_OPERATIONS = 300
TRACED_SIZE = 3000
TRACED_PARAMETERS = 15  # from here on, a trace repays the calls that confirm it
MANY_PARAMETERS = 8  # from here on, k backward passes are cheaper than k² calls
# Steps at which to confirm derivatives, the likeliest first, and the least and greatest
# misfit allowed: the truncation at those steps, and that with noise added.
CONFIRMING = (2e-3, 2e-2, 2e-4, 2e-5, 0.2)
CONFIRMED = (3e-6, 3e-4)
# In single precision only long steps rise above the rounding, and confirm two digits.
CONFIRMING_SINGLE = (0.2, 0.6)
CONFIRMED_SINGLE = 1e-2
SCORE_AGREES = 1e-5  # relative; above the truncation of a difference over a NUDGE

# Noise and roughness

GLIMPSE = 3e-8  # a step whose square, the curvature's share, is below rounding
QUIET = 1e-8  # noise up to this leaves one difference over four digits
NOISY = 1e-7  # noise above this is more than double precision accounts for
DROWNED = 3e-3  # noise above this hides a negligible gain, and so the profile
STATE = 1e3  # roundings; a changed order of summation gives far fewer
NOISE_SPACINGS = (1.3e-4, 1.3e-2, 0.13)  # not round, so as to miss any rounding grid
BESIDE_A_KINK = (0.011, -0.017)  # clear of the points that measured the noise
BESIDE_THE_PEAK = (0.23, -0.31, 0.43)  # clear of a kink at the peak, yet on its top
UNSETTLED = 1e-3  # an error of the curvature that no smooth, quiet function leaves
NIL_CURVATURE = 0.05  # of that across the interval: a side that is straight
PLUNGE = 40.0  # a second difference ten times the quadratic's at the interval's ends
# Twice the points cut the misfit of a polynomial to a smooth function by far more than
# this. At a kink they cut it by 4, and at a jump not at all.
CONVERGING = 1e-2
MATERIAL_ROUGHNESS = 0.01  # in a standard error; less only lowers `digits`
LOCAL_AGREES = 0.05  # a standard error this near the wide one is the better defined
WIDE_STEPS = (0.8, 1.6)  # sums of two axes then reach just past the interval's ends
PARABOLOID = 3.0  # curvatures at those two steps differ by less, if one peak fits both
WIDE_ERROR = 0.02  # the least claimed for wide steps, whose two results may just agree
BUMPS = 2.0  # a relative error e in a standard error is a height of 2e at 1.4 of them
ZOOMS = 10  # halvings, over half of which a kink's fourth difference shrinks 32-fold
SMOOTH_ZOOM = 0.1  # between the 1/4 of a kink in the curvature and a smooth 1/16
LEAST_JUMP = 1e-4  # a smaller one moves no standard error by 0.01%
POLE = 1.0  # no zoom brings a fourth difference under this, even at a logarithmic pole
AMPLIFIED = 10.0  # noise over rounding, beyond what a plain formula leaves
DOMINANT_TERM = 0.4  # of a parameter's information: more than an even share of three
SURROUNDINGS = 8  # standard errors: the true interval, if this one is 4 times too short
SURROUNDING_STRETCH = 2  # standard errors, in each of which one break is looked for
SURROUNDING_LINES = 3  # so that the cost does not grow with the parameters
SECOND_BUMP = 0.5  # of the peak's curvature; a tail that levels off regains far less

# The quasi-Newton climb

TERMS_PER_PARAMETER = 2  # with fewer, the scores' outer product is nearly singular
FORWARD = 8.0  # the squared step of a forward difference, over the noise
# A standard error changes by the distance that its point moves, over about the root of
# the number of terms for each parameter. That root is taken to lie in this range.
LOCATION = (10.0, 100.0)
FAR = 1.0  # beyond this the information changes, and a secant from before is stale
BEST_RATE = 0.02  # the most that one more step is trusted to shrink the distance
RANK_ONE = (0.6, 2.0)  # an update of rank one may lower or raise a curvature by this
CUBIC_STEP = 1e-2  # over a shorter step, the change of curvature is lost in rounding
KEPT_MODEL = 0.25  # the weight of the last model against fresh products of the scores
# An eigenvalue below this share of the largest may be the squared error of a score: on
# the first axes, and on whitened ones, whose steps are longer.
LEVEL_MODEL = (1e-11, 1e-9)
STALE = 25  # steps, beyond one for each parameter, after which secants have failed
CLIMB_ITERATIONS = 400  # as many as a few stale models of fifty parameters take
LINE_TRIALS = 30  # at the shares below, a range of over ten powers of ten
SHARES = (0.2, 4.0)  # the most that one trial shortens or lengthens a step
CLOSE_ENOUGH = 1.6  # a step within this factor of the best has 85% of its gain
APPROACH = 0.9  # of the way to a bound in one step, until the gap is under ARRIVED
ARRIVED = 0.05
REFIT_TOLERANCE = 1e-4  # leaves a likelihood ratio eight digits
DIRECT_CLIMB = 35  # steps; from a fair start, regular models take 7 to 30
SECOND_LOOK = 50  # steps; a search that is not ahead by then is on no better path
SQUARES_SHARE = 0.3  # of the budget for a second search, leaving most for the diagnosis
# The ceiling's height above the highest term, over that term's height above the median.
# It must be small for the roots to be the residuals, yet not so small as to be passed.
HEADROOM = 1e-3
POLISHES = 6  # Newton steps, each of which doubles the digits
PROBE_TOLERANCE = 0.2  # errs by 1% of DEPTH, in a fall that is judged to a factor of 2

# Curved valleys

STRAIGHT_STEPS = 10  # far from the maximum; a climb that needs more is in such a valley
VALLEY_ITERATIONS = 150  # sums of three exponentials take up to 100
TURNED = 1e3  # a ratio of stretches that leaves a forward difference under two digits
KEPT_SIZE = 0.8  # at each step, so that a parameter that loses its effect cannot leap
SHORT_STEP = 0.15  # of the model's; a poor model alone seldom errs by more
POOR_TERM = 10.0  # at a maximum, the log-density of an observation is seldom this low
# The share of the squared scores, in any direction, that the highest quarter of the
# terms has. It is 0.01 in a sum of squares, and over 0.1 once a scale is estimated.
SLIGHT_SCORES = 0.07
LEAST_SHORTFALL = 0.02  # of the median; the ceiling is not known any better
OUTLYING = 2.0  # a squared residual that a sixth of normal observations pass

# The Newton ascent

ASCENT_ITERATIONS = 100  # a regular peak takes under ten
PROFILE_ITERATIONS = 25  # a point of a profile starts beside the last
CONVERGED = NEGLIGIBLE / 50  # a gain small enough to judge a negligible one by
GAIN_OVER_NOISE = 4.0  # standard deviations, for a gain to count as one
DAMPINGS = (0.0, 1e-4, 1e-2, 0.2, *(4.0**power for power in range(16)))  # to no step
LONGEST_STEP = 4.0  # along an axis with no curvature, as far as a scale can be trusted
OVER_PROMISE = 1.1  # a step that gains this much more than its model was too short
DOUBLINGS = 3  # of such a step, before the model is measured again
OFF_A_SADDLE = (0.5, -0.5, 0.1, -0.1)  # steps long enough for a cubic term to show
RELEASES = (1.0, 0.3, 0.03)  # inward steps, down to where the gain would be negligible
RELEASE_GAIN = 50.0  # tolerances; leaving a limit for less would only bounce back
EVERY_SIZE = tuple(10.0**power for power in range(-12, 15))  # where no scale is known
ENDLESS_ASCENT = 1e12  # a gain that no sample supports
STILL_RISING = 0.1  # the last gain of an ascent that has run out of steps, not of slope
COLLAPSED = 0.01  # the spacing of floats, in scales, at which a peak is a spike
RESTARTS = 5  # each from a higher point; more is an ascent by other means

# Edges

ON_EDGE = 1e-11  # in scales: inside for sure, and near enough to add no noise
EDGE_RANGE = 1e7  # in scales: an edge that is further off has turned away
EDGE_ROUNDS = 6  # of joining and leaving edges, beyond two for each constraint

# Profiles

LEVEL = 1e-7  # a profile that changes by less is level: 1/2000 of a standard error
LEVEL_OVER_NOISE = 20.0  # a maximum over many trials picks out the highest noise
PRECISE = LEVEL / 100  # the tolerance of a maximum that is to be judged level
DROP_ERROR = 1e-3  # relative; a large drop need not be as exact
INTERVAL_ERROR = 1e-10  # of the end of an interval, as a share of the last step
HORIZON = 1e7  # in first steps: what has not fallen by then is taken never to fall
LONG_WAY = 100.0  # in first steps or scales: well beyond any regular interval
ENDLESS_RISE = 1e4  # along a profile: the start was nowhere near a maximum
WALK_STEPS = 120  # enough to reach the horizon, and then locate an edge
GROWTH = 3.0  # of the distance at each step, so that the last point is a good guess
LEAST_GROWTH = 1.3  # likewise, so that a walk passes its depth and does not creep to it
OVERSHOOT = 3.0  # in depths: a step that falls further is too long to interpolate
LOCATED = 1.5  # the factor within which the end of a level stretch is found
CLEAR_FALL = 100.0  # in tolerances: a fall that can be measured to 1%
RETRIES = 3  # of an obstacle that may only be a poor guess
WALK_NOISE_STEP = 1e-5  # of a stride, over which a profile is straight
LEVEL_SHARE = 0.3  # of a side's length; even a twelfth power is level over less
POINTED = 0.2  # of a parabola's first fall; a quartic starts out with about 0.1
RAY_FACTORS = tuple(2.0**power for power in range(1, 21))  # to a million times as far
RETREAT = 0.1  # of a noticeable step back from an overflow: a negligible loss
CERTAIN = 0.1  # a total above minus this gives all outcomes together 90%

# Shapes

# Falls at the interval's ends, over the quadratic's, that need no profile: the interval
# is then from 0.6 to 1.5 times the quadratic's.
NEAR_QUADRATIC = (0.45, 2.6)
SKEWED_END = 1.6  # a fall this steep owes over a third of itself to higher orders
STEEP_SIDE = 30.0  # one side may fall this much faster, as it does toward a pole
CURVED_LINE = 10.0  # from so steep a line, a curve is the cheaper way to the profile
CURVED_VALLEY = 1000.0  # so steep a line ends 30 intervals from the profile
DISCREPANCY = 3.0  # a profile interval this many times as wide or narrow discredits it
# A peak is another parabola if its curvature differs by OTHER_PARABOLA, on the log
# scale, yet agrees within SAME_PARABOLA at these shares of the interval.
OTHER_PARABOLA = 0.2
SAME_PARABOLA = 0.04
PARABOLA_CHECKS = (0.5, 0.7)
# How far a parameter may move with a feature and keep its standard error: a negligible
# distance; less on a ridge, which is exact; more on a drift, which is still settling;
# more again when overflow has stopped it; and not at all for a limit.
LEEWAY = 0.1
RIDGE_LEEWAY = 0.01
DRIFT_LEEWAY = 0.2
OVERFLOW_LEEWAY = 0.3
NO_LEEWAY = 1e-6
CANCELS = 1e-4  # relative; a combination is constant to the four digits that it prints

# Findings

SHORT_BESIDE_DRIFT = 0.5  # the others are still moving wherever an optimizer stops
FEW_DIGITS = 1e-4  # an error that shows in a printed standard error
# A standard error is kept if it errs by less than the first, or by up to the second
# where noise explains that. Beyond 10%, a 95% interval may cover under 92%.
TOLERABLE_ERROR = (1e-3, 0.1)
MILD_KINKS = 0.3  # about the sampling error of a standard error from six points
TOLERABLE_ROUGHNESS = 0.55  # beyond this, not even its first digit is known
MOST_DIGITS = (15.0, 6.0)  # of doubles; and at a point that came from a search
INFLATED = 1000.0  # times the standard error with the others known: 1 - R² of 1e-6
WELL_DETERMINED = 4.0  # standard errors from zero: known to within half its size
MATERIAL = 1.1  # a ratio of standard errors nearer to 1 costs under 3% of coverage
SIGNIFICANT = 3.3  # standard deviations, which chance passes once in a thousand
# The variance of a squared score over its squared mean: the least that is believed, a
# safe value for a small sum, and the most. It is 2 for a normal law.
SQUARED_SCORE_VARIANCE = (1.0, 4.0, 8.0)
COMMON_FACTOR = 1.3  # ratios this close may all be one, given their sampling error
BLIND_SHARE = 0.01  # of a variance, owed to directions that the scores miss
HANDFUL = 5  # with so few clusters, a normal interval covers under 85%
# With fewer equal clusters, a normal interval covers under 93%. Unequal ones are
# counted by their shares, which vary from sample to sample, so that limit is lower.
FEW_CLUSTERS = 20
FEW_EFFECTIVE_CLUSTERS = 16.0
# Terms, counted by their shares, with which the sandwich covers under 90% and under
# 80%; and the share of all the terms below which their fewness is a surprise.
FEW_TERMS = 10.0
LONE_TERMS = 3.5
FEW_AMONG_MANY = 0.125
RARE = 0.025  # of the terms; the largest squared residual of thirty has a larger share
SHRUNK = 0.8  # a sandwich this much of a correct standard error covers 88%
LEAST_SERIES = 20  # fewer terms cannot show a correlation beyond chance
LONGEST_SERIES = 20_000  # so many show any material one, and more would only cost time
# Scores are raised to this power, so that no outlier decides the test for correlation.
# At one false alarm in 10,000, it found more than a square root or the scores did.
TAMING = 0.75
# Correlation and excess scatter must both point one way, so their pooled evidence may
# be this much less. That added about 4 false alarms in 10,000 Poisson regressions.
BOTH_SIGNS = 0.6
# Cluster sums that hold this share of what they would if no scores cancelled. Normal
# scores need a correlation of over 0.93 within clusters to reach it.
ONE_SIGN = 0.99
ALTERNATING = 0.6  # a ratio from negative correlation, which errs on the safe side


# Inference

# The step, in standard errors, of the differences that give each term's information.
# They need four digits: the step's square bounds the error, and rounding is far below.
TERM_STEP = 1e-2
# Corrections for leverage keep a matrix for each unit: at most this many numbers.
LEVERAGE_ENTRIES = 5e7
# A unit with a leverage this near 1 is fitted exactly, and has no residual to enlarge.
FULL_LEVERAGE = 1e-4
# A change of a leverage that is far below its error, and far above rounding.
TIE_BREAK = 1e-10
# With this many effective clusters, unequal leverages move an interval by under 0.1%.
MANY_CLUSTERS = 2000
# The default law rests on a jackknife up to this many clusters, beyond which leaving
# one out changes little, and this many numbers in their matrices: about a second.
JACKKNIFE = (500, 4e6)
# The part that is removed of what normal noise adds to the estimated shares of units.
# Removing all of it gave tests of size 7% to 10% under skewed weights or few clusters.
FOURTH_POWER_EXCESS = 0.5
# An autocorrelation is taken as at most this, as the long-run variance diverges at 1.
MOST_PERSISTENT = 0.97
# A transform that leaves its tangent by this share of the interval's half-width makes
# a symmetric interval miss on one side about twice as often as it should, or worse.
TRANSFORM_CURVED = 0.4
# Higher-order terms this many times the linear one leave the delta method no role.
TRANSFORM_VANISHING = 10
# Of the values of a transform, so many of the most curved are followed to the ends of
# their intervals. Each costs two calls, and there may be one for every observation.
TRANSFORM_ENDS = 100
# A change in a transform below this share of its value is rounding.
TRANSFORM_ROUNDING = 1e-13
# A transform whose correlation with each collinear parameter is below this is sharp.
TRANSFORM_SHARP = 0.5
# A null value within this many steps of a bound is on it, as 0 is on a bound of 1e-8.
NULL_ON_BOUND = 1e-3
# A null lies along a limit if their angle is less, which is too little to move a test.
ALONG_A_LIMIT = 0.02
# Restrictions whose unit gradients have a singular value below this repeat each other.
DEPENDENT_RESTRICTIONS = 1e-6
# A restricted maximum above the estimate by more than this shows a second peak.
HIGHER_RESTRICTED = 0.01
# Two models give the same terms if they differ by less: too little to move a test.
NESTED = 0.01
# A score this small beside the others is zero, but for how well its point was located.
VANISHING_SCORE = 0.02
# A test statistic below this is zero but for the tolerance of the searches.
ZERO_STATISTIC = 1e-6
# The end of a profile interval or a contour is found to this share of its distance.
CROSSING = 3e-8
# A profile that has not fallen within this many Wald half-widths is taken never to.
FARTHEST_CROSSING = 1e7
# With a larger share of its refits failed, the rest of a bootstrap is a biased sample.
FAILED_REFITS = 0.05
# A restriction that bends by less than this over one step is linear.
LINEAR_RESTRICTION = 1e-9
# A parameter whose effect a restriction cuts to this share has dropped out.
IDLE = 1e-5
# A refit is this near its maximum, in standard errors: far below the resampling noise.
RESAMPLE_TOLERANCE = 1e-3
# A refit this many standard errors away is checked for a drift, by a second search.
FAR_REFIT = 4


# Estimating equations

# A forward difference changes the whitened totals by about this, which leaves it some
# six digits: enough to steer by.
FORWARD_CHANGE = 1e-6
# Noise above this would leave such a difference under four digits. It is then longer,
# up to a change over which equations are still nearly linear.
QUIET_EQUATIONS = 1e-10
LONGEST_CHANGE = 1e-2
NOISE_SPAN = 4e-3  # of four steps, whose fourth difference is 1e-12 without noise
# Each try rescales a step up to a thousandfold, so these span any sensible units.
STEP_SEARCHES = 6
# SciPy's least squares stops at this, in standard errors or as a share of the cost.
EQUATION_TOLERANCE = 1e-12
# The criterion's curvature serves only the diagnosis, which needs no more than this.
CRITERION_DIGITS = 4
# Forward differences steer the search, which leaves a GMM estimate about this good.
EQUATION_DIGITS = 7
# Exact equations whose squared whitened totals stay above this have not been solved.
NO_ROOT = 1e-6
# Reweightings that move the estimate less, in standard errors, and have ceased to
# shrink, show only rounding.
REWEIGHTING_STEP = 1e-5
# It converges geometrically or not at all.
REWEIGHTINGS = 100
# A combination of equations with a smaller share of variance has none but rounding.
DEPENDENT_EQUATIONS = 1e-13
# Such a combination is a fit to a few observations if no more than this many bear it.
FEW_CARRIERS = 5
# Otherwise it defines a parameter, and gets a share too small to cost anyone an error.
DEFINING_SHARE = 1e-3
# A Jacobian this small beside the criterion's own curvature is singular.
LEAST_SLOPE = 1e-3
# The J test is a finding below this p-value, which keeps false alarms well under 1%.
OVERIDENTIFIED = 1e-3
