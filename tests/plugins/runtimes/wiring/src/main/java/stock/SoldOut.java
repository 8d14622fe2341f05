package stock;

public class SoldOut extends RuntimeException {
    public SoldOut(String message) {
        super(message);
    }
}
