"""The least an analyst can do: read, fit once, print.

Usage: one_fit.py data.csv [linear|poisson|absorbed]

The target is `y`. Poisson needs a column `exposure`, and absorbed needs `store` and `week`.
"""

import sys

import numpy as np
import pandas as pd

data, kind = pd.read_csv(sys.argv[1]), (sys.argv[2:] or ["linear"])[0]
x = data.filter(regex=r"^x\d")
if kind == "absorbed":
    import pyfixest

    pyfixest.feols(f"y ~ {' + '.join(x)} | store + week", data, vcov={"CRV1": "store"}).summary()
else:
    import statsmodels.api as sm

    if kind == "poisson":
        model = sm.GLM(data.y, sm.add_constant(x), sm.families.Poisson(), offset=np.log(data.exposure))
    else:
        model = sm.OLS(data.y, sm.add_constant(x))
    print(model.fit().summary())
