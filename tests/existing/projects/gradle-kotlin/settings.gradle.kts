rootProject.name = "billing"
include("app", "rates")
