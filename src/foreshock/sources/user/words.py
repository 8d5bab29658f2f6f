"""A compact English word list for macro-financial prose. A final * stands for any ending.

It is model-written and fixed: nothing in it is fitted to any corpus or outcome.
"""

POSITIVE = """
    accelerat* achiev* adequate ample benefit* benign boost* buoyan* comfortabl* commend*
    confiden* credib* dynamic favorabl* favourabl* gain gains healthy impressive improve improved
    improvement* improves improving liquid outperform* profitab* progress prudent* rebound*
    recover recovered recovering recovers recovery resilien* robust* solid sound soundness
    stabilis* stabiliz* stable steady strength strengthened strong strongly stronger succeed*
    success* surplus* sustainable upgrad* upturn vibrant welcom*
"""

NEGATIVE = """
    adverse* arrears bankrupt* collaps* concern concerned concerns contraction* crises crisis
    decelerat* default* deficien* delay* depress* deteriorat* difficult* disappoint* disrupt*
    distress* downgrad* downturn* erod* erosion fail* fragil* hamper* impair* inadequa*
    insolven* instabilit* insufficien* loss losses nonperforming overdue poor poorly recession*
    regret* setback* severe* shortage* shortfall* slippage* slowdown* slowed slowing sluggish*
    slump* stagna* strain* stress stresses subdued turbulen* turmoil undermin* unfavorabl*
    unfavourabl* unstable unsustainab* weak* worse* worst
"""

RISK = """
    boom booming booms bubble* caution* contagion danger* downside exposed exposure* fragil*
    imbalance* leverage leveraged mismatch* overheat* overvalu* precarious pressure* reversal*
    risk risks risky rollover shock* speculat* susceptib* threat* uncertain* unhedged
    unpredictab* unsustainab* volatil* vulnerab* warn*
"""

NEGATIONS = "no not never neither nor without cannot hardly scarcely lack lacks lacking absence"
