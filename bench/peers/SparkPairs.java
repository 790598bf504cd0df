import static org.apache.spark.sql.functions.col;

import org.apache.spark.sql.SparkSession;

/** The pairs workload on Spark's DataFrames, in one process. */
public class SparkPairs {
  public static void main(String[] arguments) {
    SparkSession spark = SparkSession.builder()
                             .master("local[2]")
                             .config("spark.driver.host", "127.0.0.1")
                             .config("spark.driver.bindAddress", "127.0.0.1")
                             .config("spark.ui.enabled", false)
                             .config("spark.local.dir", System.getenv("TMPDIR"))
                             .getOrCreate();
    spark.read()
        .schema("a int, b int")
        .option("sep", " ")
        .csv(arguments[0])
        .repartition(2, col("a"))
        .sortWithinPartitions("a", "b")
        .write()
        .option("sep", "\t")
        .csv(arguments[1]);
    spark.stop();
  }
}
