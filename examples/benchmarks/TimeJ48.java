import java.io.FileReader;
import weka.classifiers.trees.J48;
import weka.core.Instances;

/** Prints the seconds that a warm J48 takes on each ARFF file. */
public class TimeJ48 {
    public static void main(String[] files) throws Exception {
        for (String file : files) {
            Instances data = new Instances(new FileReader(file));
            data.setClassIndex(data.numAttributes() - 1);
            double best = Double.MAX_VALUE, total = 0;
            while (total < 2) {
                long started = System.nanoTime();
                new J48().buildClassifier(data);
                double seconds = (System.nanoTime() - started) / 1e9;
                best = Math.min(best, seconds);
                total += seconds;
            }
            System.out.println(best);
        }
    }
}
