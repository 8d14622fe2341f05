import org.apache.camel.builder.RouteBuilder;

public class NameRoutes extends RouteBuilder {
    @Override
    public void configure() {
        from("direct:name").routeId("name").bean("names", "formatName");
    }
}
