plugins {
    application
}

dependencies {
    implementation(platform(libs.camel.bom))
    implementation(libs.camel.core)
    implementation(libs.camel.main)
    implementation(project(":rates"))
}

application {
    mainClass = "com.acme.billing.BillingApplication"
}
