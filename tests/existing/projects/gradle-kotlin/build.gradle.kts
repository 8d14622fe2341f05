subprojects {
    repositories {
        mavenCentral()
    }
}
